"""Small finite tasks in dense arrays, so that hundreds can be played and solved at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass
class Task:
    """Action a in state s leads to s2 with the chance P[s, a, s2], and pays R[s, a, s2] plus
    normal noise of standard deviation noise[s, a]. An episode goes from `start` to `end`."""

    P: np.ndarray
    R: np.ndarray
    noise: np.ndarray
    start: int
    end: int

    @classmethod
    def blank(cls, n_states: int, n_actions: int) -> "Task":
        """From state 0 to the last. Until it is filled in, every action ends it for nothing."""
        P = np.zeros((n_states, n_actions, n_states))
        P[:, :, -1] = 1
        return cls(P, np.zeros_like(P), np.zeros(P.shape[:2]), 0, n_states - 1)

    def leads(self, s: int, a: int, *outcomes: tuple[int, float]) -> None:
        """Say where an action leads, as pairs of a next state and its chance."""
        self.P[s, a] = 0
        for s2, chance in outcomes:
            self.P[s, a, s2] += chance

    def disguised(self, rng: np.random.Generator) -> "Task":
        """The same task with its states renumbered, and the actions of each state too."""
        n_states, n_actions = self.noise.shape
        old = rng.permutation(n_states)
        rows = old[:, None], rng.random((n_states, n_actions)).argsort(axis=1)
        start, end = old.argsort()[[self.start, self.end]].tolist()
        return Task(self.P[rows][..., old], self.R[rows][..., old], self.noise[rows], start, end)


class TaskSet:
    """Tasks of one size. Every array has the task as its first axis."""

    def __init__(self, tasks: Sequence[Task], gamma: float) -> None:
        self.P, self.R, self.noise, self.start, self.end = (
            np.array([getattr(task, name) for task in tasks])
            for name in ("P", "R", "noise", "start", "end")
        )
        if (self.P < 0).any() or not np.allclose(self.P.sum(axis=-1), 1):
            raise ValueError("a task has chances that are negative, or do not add up to 1")
        self.n_states, self.n_actions = self.noise.shape[1:]
        self._k = np.arange(len(tasks))
        self._thresholds = self.P.cumsum(axis=-1)
        self._thresholds /= self._thresholds[..., -1:]
        self._reward, self._onward = (self.P * self.R).sum(axis=-1), gamma * self.P
        self._reward[self._k, self.end] = self._onward[self._k, self.end] = 0
        self.random = self.value(np.full(self.noise.shape, 1 / self.n_actions))
        self.optimal = self.value(self.best_policies())
        if not (self.optimal > self.random + 1e-6).all():
            raise ValueError("on one of the tasks, no policy is better than the random one")

    def step(
        self, s: np.ndarray, a: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One step of every task: the rewards, the next states, and which have terminated."""
        k = self._k
        s2 = (self._thresholds[k, s, a] > rng.random((len(k), 1))).argmax(axis=1)
        r = self.R[k, s, a, s2] + self.noise[k, s, a] * rng.standard_normal(len(k))
        return r, s2, s2 == self.end

    def value(self, policies: np.ndarray) -> np.ndarray:
        """The exact value of each task's policy at its start."""
        return self._values(policies)[self._k, self.start]

    def scores(self, policies: np.ndarray) -> np.ndarray:
        """Those values, on a scale where the random policy has 0 and an optimal one has 1."""
        return (self.value(policies) - self.random) / (self.optimal - self.random)

    def best_policies(self) -> np.ndarray:
        """By policy iteration."""
        v = np.full(self.P.shape[:2], -np.inf)
        q = self._reward
        while True:
            policies = np.eye(self.n_actions)[q.argmax(axis=-1)]
            v, before = self._values(policies), v
            if (v <= before + 1e-10).all():
                return policies
            q = self._reward + np.einsum("ksat,kt->ksa", self._onward, v)

    def _values(self, policies: np.ndarray) -> np.ndarray:
        """Solve the Bellman equations v = r + γ P v."""
        onward = np.einsum("ksa,ksat->kst", policies, self._onward)
        reward = (policies * self._reward).sum(axis=-1, keepdims=True)
        return np.linalg.solve(np.eye(self.n_states) - onward, reward)[..., 0]
