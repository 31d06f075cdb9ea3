"""What makes the listings fast. Nothing here is needed to follow a lecture.

A call goes down this list. Numba is imported only when something is first compiled.

    contract     checks an algorithm's arguments
    calls        tries the ways to compile a call, and falls back on plain Python
    arguments    turns environments and feature maps into `sampler`'s and `encoders`' forms
    translate    copies a function, with stand-ins from `library` and `draws`
    rewrite      runs `statements`, `expressions`, `containers`, `printing`, `helpers` and `lean`
    entry        compiles the copy, and keeps the machine code on disk
    vectors      gives `x @ w` and `w += c * x` their sparse meaning, and `traces` its lazy one
    layout       the types that compiled code sees
    internals    all that is used of Numba beyond its extension API
"""
