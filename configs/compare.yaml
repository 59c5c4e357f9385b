# Five learners on seven datasets of Taxi, DoorKey, LavaGap and CartPole.
run: [compare]
compare:
  estimate_on: [noisy, expert]
  evaluation_rows: 1000000
