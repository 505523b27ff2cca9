package model

type Item struct{ Count int }
