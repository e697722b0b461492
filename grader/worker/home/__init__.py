"""Makes the sandbox look like the student's own computer: IPython, Colab, their folders and their libraries."""
