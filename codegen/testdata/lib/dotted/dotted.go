package dotted

type Tag string
