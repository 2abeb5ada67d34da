"""The Python peers, a module for each library. They run under Python 3.14, without linmod.

Each function takes the frame, does what is not to be timed, and returns the work to time.
"""
