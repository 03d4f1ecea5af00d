package orderfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

// MaxRowBytes has room for the export of the largest order.
const MaxRowBytes = 2 << 20

var (
	errRowTooLong = fmt.Errorf("the row is longer than the limit of %d MiB", MaxRowBytes>>20)
	errBrokenOff  = errors.New("the upload broke off or stalled")
)

// lineReader gives a file's lines, decoded and without their ends.
type lineReader struct {
	scanner *bufio.Scanner
	ends    string
	number  int // of the last line returned
	charset
}

func newLineReader(body io.Reader, options *Options) (r *lineReader, err error) {
	r = &lineReader{ends: "\r\n"}
	if options.Format == SQLText {
		r.ends = "\n" // mysql leaves a CR in a value unescaped.
	}
	if body, err = r.decoded(body, options.Encoding); err != nil {
		return nil, err
	}
	r.scanner = bufio.NewScanner(body)
	r.scanner.Buffer(make([]byte, 64<<10), MaxRowBytes+lookAhead)
	r.scanner.Split(r.scan)
	return r, nil
}

// scan ends a line at LF, CRLF or CR, and leaves that end on it.
func (r *lineReader) scan(data []byte, atEOF bool) (end int, line []byte, err error) {
	switch end = bytes.IndexAny(data, r.ends) + 1; {
	case !atEOF && (end == 0 || end == len(data) && data[end-1] == '\r'), len(data) == 0:
		return 0, nil, nil
	case end == 0:
		end = len(data)
	case bytes.HasPrefix(data[end-1:], []byte("\r\n")):
		end++
	}
	if !r.detect(data, end, atEOF) {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

func (r *lineReader) next() (string, error) {
	more := r.scanner.Scan()
	line := strings.TrimRight(r.scanner.Text(), "\r\n")
	switch err := r.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong), len(line) > MaxRowBytes:
		return "", errRowTooLong
	case err != nil && len(line) == len(r.scanner.Bytes()): // An amount of 12900 that broke off must not be read as 129.
		return "", errBrokenOff
	case !more:
		return "", io.EOF
	}
	r.number++
	// Files that were joined keep their byte order marks, and DOS ends one with ^Z.
	return strings.TrimPrefix(strings.TrimPrefix(r.check(line), byteOrderMark), "\x1a"), nil
}

// startRow passes over blank lines, and returns the next row's first line and its number.
func (r *lineReader) startRow() (line string, number int, err error) {
	for strings.TrimSpace(line) == "" && err == nil {
		number, r.encodingUnsure = r.number+1, false
		line, err = r.next()
	}
	return line, number, err
}
