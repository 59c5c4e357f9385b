"""The network, and the learners that any world can use."""
