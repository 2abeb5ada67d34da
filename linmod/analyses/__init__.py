"""One folder for each thing that a user asks for. A small analysis is one file.

In a folder the numbers come first, then `tables`, then `plots`, and last `report`, with the public classes and calls.
"""
