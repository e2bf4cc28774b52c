# The simulated driver.
