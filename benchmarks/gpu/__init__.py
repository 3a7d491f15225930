"""Check and time the GPU path, and write one JSON report: python -m benchmarks.gpu"""
