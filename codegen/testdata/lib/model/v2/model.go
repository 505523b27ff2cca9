package model

type Item struct{ Name string }
