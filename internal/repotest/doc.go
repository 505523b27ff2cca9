// Package repotest holds the tests of the repository as a whole: its manual, its layers and its modules.
package repotest
