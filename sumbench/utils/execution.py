"""How a system or a metric is run."""

from enum import Enum


class Execution(Enum):
    PROCESSES = "in worker processes, on all cores"
    MODEL = "in one process, which loads a model"
    THREADS = "in threads that wait for a server or a command"
    STORED = "not at all: its outputs are precomputed"
