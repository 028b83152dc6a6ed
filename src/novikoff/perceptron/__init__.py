"""The update rules, the loop of epochs, and the decision to stop.

To read beside docs/theorem.md: `rule.py` has the rule, `orders.py` the order of the rows, `loop.py`
the loop, and `stopping.py` what ends it.
"""
