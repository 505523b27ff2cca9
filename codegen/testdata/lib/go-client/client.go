package client

type Info struct{ Agent string }
