"""Timings and recorded accuracies. Run each as `python -m benchmarks.<name>`."""
