"""The contest of decision rules under unequal costs."""
