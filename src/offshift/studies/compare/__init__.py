"""The study that compares learners and estimators across worlds and datasets."""
