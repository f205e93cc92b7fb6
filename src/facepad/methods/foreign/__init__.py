"""Models made from other people's networks and functions. Only `from_feature` fits anything."""
