# The warm start with networks on DoorKey-5x5, scored exactly.
seeds: [1, 2, 3, 4, 5]
run: [fine_tuning]
