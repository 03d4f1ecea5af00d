//go:build !cgo

package database

import "errors"

const sqliteDriver = ""

func sqliteAvailable() error {
	return errors.New("this build has no SQLite, as it was made without cgo; install a C compiler and build with CGO_ENABLED=1")
}

func (sqliteDialect) classify(error) error { return nil }
