package main

func generateNEON() {}
