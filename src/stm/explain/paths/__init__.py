"""Hypotheses about how the organism reached one patient, from the hospital's records alone."""

from stm.explain.paths.tracer import Step, Tracer, TransmissionPath, likely_paths

__all__ = ["Step", "Tracer", "TransmissionPath", "likely_paths"]
