// Package keyfile sets and deletes single keys in configuration files, and leaves every other
// byte as it is. It works on text alone. Its errors give a line's number, and never
// quote the file or the value, since either may hold a secret.
package keyfile
