"""The fixed limits on a submission. An exercise sets its own time and memory."""

MAX_SOURCE_CHARACTERS = 1_000_000
MAX_CELLS = 2_000
MAX_FILE_BYTES = 256 << 20
MAX_FOLDER_BYTES = 256 << 20  # Beyond the datasets.
MAX_FILES = 1_000
MAX_OPEN_FILES = 128
MAX_THREADS = 128
