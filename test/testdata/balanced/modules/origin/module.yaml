description: Answers every request with the node's name.
