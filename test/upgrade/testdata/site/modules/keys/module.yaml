description: Gives a node's memory a resource that it owns.
