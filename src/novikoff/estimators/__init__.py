"""The learners, one to a file, with the interface of scikit-learn."""
