# Five learners on seven datasets of Taxi, DoorKey, LavaGap and CartPole.
run: [compare]
compare:
  estimate_on: [noisy, expert]
