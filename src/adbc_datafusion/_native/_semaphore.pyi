def create() -> object:
    """A semaphore that counts from 0."""

def release(semaphore: object, /) -> None:
    """Lets go of the GIL before it wakes a thread."""

def acquire(semaphore: object, /) -> None:
    """Waits without the GIL. A signal's handler may raise meanwhile."""
