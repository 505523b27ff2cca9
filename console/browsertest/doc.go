// Package browsertest drives the console in Chromium, against Consul. It is a module of its own so that the browser's
// driver stays out of users' go.mod.
package browsertest
