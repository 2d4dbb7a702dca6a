"""Modelled time and counted traffic of the TRSM and GETRF samples."""
