"""The capacity kind: how many places to buy on each link, where full links delay their riders."""
