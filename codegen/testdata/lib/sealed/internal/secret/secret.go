package secret

type Key string
