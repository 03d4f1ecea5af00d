package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"lapse/internal/input/workbook"
)

// importFile is text that can be read twice. A pipe and a workbook go through a temporary file for that.
type importFile struct {
	file                    *os.File
	start, size             int64
	isTemporary, isWorkbook bool
}

// content leaves the file's offset alone, even if an upload outlives its reply.
func (f importFile) content() (*io.SectionReader, int64) {
	return io.NewSectionReader(f.file, f.start, f.size-f.start), f.size - f.start
}

func (f importFile) close() {
	if f.file.Close(); f.isTemporary {
		os.Remove(f.file.Name())
	}
}

func openImportFile(ctx context.Context, name, sheet string) (f importFile, err error) {
	if f.file = os.Stdin; name != "-" {
		if f.file, err = os.Open(name); err != nil {
			return f, err
		}
	}
	switch info, statErr := f.file.Stat(); {
	case statErr != nil || info.IsDir():
		f.close()
		return f, errors.Join(statErr, fmt.Errorf("%s is not a file", name))
	case info.Mode().IsRegular():
		f.size = info.Size()
		f.start, err = f.file.Seek(0, io.SeekCurrent)
	default:
		pipe := f.file
		f, err = f.replace(ctx, func(out io.Writer) error { _, err := io.Copy(out, pipe); return err })
	}
	if content, _ := f.content(); err == nil && workbook.IsWorkbook(content) {
		f, err = f.replace(ctx, func(out io.Writer) error {
			_, err := io.WriteString(out, "\uFEFF") // It is UTF-8, whatever --encoding says.
			return errors.Join(err, workbook.ToCSV(out, content, sheet))
		})
		f.isWorkbook = true
	}
	if err != nil {
		return f, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

// replace closes the file, and returns a temporary one with what write gives.
func (f importFile) replace(ctx context.Context, write func(io.Writer) error) (importFile, error) {
	defer f.close()
	file, err := os.CreateTemp("", "lapse-import-")
	if err != nil {
		return f, err
	}
	written, temporary := make(chan error, 1), importFile{file: file, isTemporary: true}
	go func() { written <- write(file) }() // Reading a pipe cannot be interrupted.
	select {
	case err = <-written:
	case <-ctx.Done():
		err = errors.New("interrupted, and nothing was written")
	}
	if err == nil {
		temporary.size, err = file.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		temporary.close()
	}
	return temporary, err
}
