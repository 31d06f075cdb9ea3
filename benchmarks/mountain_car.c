/* One-step Sarsa on Mountain Car in C, with every size fixed: 8 tilings of 8 by 8 tiles,
 * alpha = 0.5 / 8, no exploration. Takes a number of runs and of episodes in each, and prints the
 * steps taken and the CPU seconds. benchmarks/mountain_car.py builds and runs it twice: as plain
 * loops, and with -DBY_HAND, which uses vector types and a choice of action with few branches. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define GRIDS 8
#define ACROSS 9 /* tiles, with one more to cover the shifts */
#define ALPHA (0.5 / GRIDS)

#ifdef BY_HAND
typedef double Values __attribute__((vector_size(32))); /* three actions, and a spare lane */
typedef int Tiles __attribute__((vector_size(4 * GRIDS)));
#define AT(v, i) (v)[i]
#else
typedef struct { double at[4]; } Values;
typedef struct { int at[GRIDS]; } Tiles;
#define AT(v, i) (v).at[i]
#endif

static Values weights[GRIDS * ACROSS * ACROSS];
static uint64_t seed = 1;

/* The top 53 bits of a linear congruential generator, with Knuth's constants. */
static inline double draw(void) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (double)(seed >> 11) / 9007199254740992.0;
}

#ifdef BY_HAND
static inline Tiles tiles_at(double position, double velocity) {
    const Tiles grid = {0, 1, 2, 3, 4, 5, 6, 7};
    int column = (int)((position + 1.2) * (64 / 1.7)), row = (int)((velocity + 0.07) * (64 / 0.14));
    return (grid * ACROSS + ((column + grid) >> 3)) * ACROSS + ((row + (3 * grid & 7)) >> 3);
}

static inline Values values_at(Tiles on) {
    Values sum = weights[on[0]];
    for (int g = 1; g < GRIDS; g++) sum += weights[on[g]];
    return sum;
}

static inline int best_of(Values q) {
    if (__builtin_expect(q[0] != q[1] && q[0] != q[2] && q[1] != q[2], 1))
        return q[2] > fmax(q[0], q[1]) ? 2 : q[1] > q[0];
    int tied[3], count = 0;
    for (int a = 0; a < 3; a++)
        if (q[a] == fmax(q[0], fmax(q[1], q[2]))) tied[count++] = a;
    return tied[(int)(draw() * count)];
}
#else
static inline Tiles tiles_at(double position, double velocity) {
    int column = (int)((position + 1.2) * (64 / 1.7)), row = (int)((velocity + 0.07) * (64 / 0.14));
    Tiles on;
    for (int g = 0; g < GRIDS; g++)
        on.at[g] = (g * ACROSS + ((column + g) >> 3)) * ACROSS + ((row + (3 * g & 7)) >> 3);
    return on;
}

static inline Values values_at(Tiles on) {
    Values sum = weights[on.at[0]];
    for (int g = 1; g < GRIDS; g++)
        for (int a = 0; a < 4; a++) sum.at[a] += weights[on.at[g]].at[a];
    return sum;
}

static inline int best_of(Values q) {
    int chosen = 0, equals = 1;
    for (int a = 1; a < 3; a++) {
        if (q.at[a] < q.at[chosen]) continue;
        equals = q.at[a] == q.at[chosen] ? equals + 1 : 1;
        if (equals == 1 || draw() * equals < 1) chosen = a;
    }
    return chosen;
}
#endif

static long drive(void) {
    double position = 0.2 * draw() - 0.6, velocity = 0;
    Tiles on = tiles_at(position, velocity);
    int action = best_of(values_at(on));
    long steps = 0;
    while (position < 0.5) {
        velocity += 0.001 * (action - 1) - 0.0025 * cos(3 * position);
        velocity = fmax(-0.07, fmin(0.07, velocity));
        position = fmin(position + velocity, 0.5);
        if (position <= -1.2) position = -1.2, velocity = 0;
        Tiles ahead = tiles_at(position, velocity);
        Values q = values_at(ahead);
        int chosen = best_of(q);
        double error = (position < 0.5 ? AT(q, chosen) : 0) - 1;
        for (int g = 0; g < GRIDS; g++) error -= AT(weights[AT(on, g)], action);
        for (int g = 0; g < GRIDS; g++) AT(weights[AT(on, g)], action) += ALPHA * error;
        on = ahead, action = chosen, steps++;
    }
    return steps;
}

int main(int count, char **arguments) {
    if (count != 3) return fputs("usage: mountain_car RUNS EPISODES\n", stderr), 2;
    int runs = atoi(arguments[1]), episodes = atoi(arguments[2]);
    long steps = 0;
    clock_t began = clock();
    while (runs--) {
        memset(weights, 0, sizeof weights);
        for (int episode = 0; episode < episodes; episode++) steps += drive();
    }
    printf("%ld %f\n", steps, (double)(clock() - began) / CLOCKS_PER_SEC);
}
