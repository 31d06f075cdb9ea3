"""What makes the listings fast. Nothing here is needed to follow a lecture.

A call goes down this list. Numba is imported only when something is first compiled.

    contract     checks an algorithm's arguments
    calls        tries the ways to compile a call, and falls back on plain Python
    arguments    turns environments and feature maps into `sampler`'s and `encoders`' forms
    translate    copies a function, with stand-ins from `library` and `draws`
    classes      does the same for a class, and `everyday` stands in for dict, deque and the like
    rewrite      runs `statements`, `expressions`, `containers`, `keywords`, `printing`, `helpers`,
                 `unbound`, `generators` and `lean` on the source of a user's function
    inference    finds its types, from among `kinds`: Numba's, `records`, `closures` and `unions`
    widening     gives each container a type that holds all that is put in it
    repairs      has `mending` find other ways for `operations` that fail, at last by `handover`
    refusals     stops what would crash or go wrong, and `advice` says how to rewrite it
    entry        compiles the copy, and keeps the machine code on disk
    vectors      gives `x @ w` and `w += c * x` their sparse meaning, and `traces` its lazy one
    layout       the types that compiled code sees
    internals    what is used of Numba beyond its extension API, but for its intermediate code
"""
