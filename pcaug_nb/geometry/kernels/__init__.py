"""Triton kernels for CUDA. Each has the signature of the plain-torch definition that it stands in for."""
