package orderfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxRowBytes has room for the export of the largest order.
	MaxRowBytes = 2 << 20
	// lookAhead is how much of a file its encoding is judged by.
	lookAhead = 256 << 10
)

var errRowTooLong = fmt.Errorf("the row is longer than the limit of %d MiB", MaxRowBytes>>20)

// line is one physical line, decoded and without its end.
type line struct {
	number int
	text   string
	// doubtful means that only the ASCII in text can be trusted.
	doubtful bool
}

// lineReader splits at LF, CRLF or CR. It returns a last line that has no end
// only if the file is known to be whole: bufio.Scanner returns one after any
// error, and an amount of 12900 that broke off would be imported as 129.
type lineReader struct {
	in      *bufio.Reader
	charset charset
	number  int // of the last line returned
	raw     []byte
	afterCR bool
}

// newLineReader decodes by the file's own mark, or else by named, which may be nil.
func newLineReader(body io.Reader, named encoding.Encoding) (*lineReader, error) {
	r := &lineReader{in: bufio.NewReaderSize(&upload{body: body}, lookAhead)}
	start, _ := r.in.Peek(4) // an error comes again with the first line
	marked, err := markedEncoding(string(start))
	if err != nil {
		return nil, err
	}
	known := cmp.Or(marked, named)
	if known == nil {
		return r, nil
	}
	r.charset.name, _ = htmlindex.Name(known)
	if known != unicode.UTF8 {
		r.in = bufio.NewReader(transform.NewReader(r.in, known.NewDecoder()))
		r.charset.lossy = true
	}
	return r, nil
}

func (r *lineReader) next() (line, error) {
	if err := r.readRaw(); err != nil {
		return line{}, err
	}
	r.number++
	text, doubtful := r.charset.decode(r.raw, r.in)
	// Files that were joined keep their byte order marks, and DOS ends one with ^Z.
	if text = strings.TrimPrefix(text, byteOrderMark); text == "\x1a" {
		text = ""
	}
	return line{r.number, text, doubtful}, nil
}

func (r *lineReader) readRaw() error {
	r.raw = r.raw[:0]
	for {
		if _, err := r.in.Peek(1); errors.Is(err, io.EOF) && len(r.raw) > 0 {
			return nil
		} else if err != nil {
			return err
		}
		chunk, _ := r.in.Peek(r.in.Buffered())
		skipLF := r.afterCR && chunk[0] == '\n'
		r.afterCR = false
		if skipLF {
			_, _ = r.in.Discard(1)
			continue
		}
		end := bytes.IndexAny(chunk, "\r\n")
		if end >= 0 {
			r.afterCR, chunk = chunk[end] == '\r', chunk[:end+1]
		}
		r.raw = append(r.raw, bytes.TrimRight(chunk, "\r\n")...)
		_, _ = r.in.Discard(len(chunk))
		if len(r.raw) > MaxRowBytes {
			return errRowTooLong
		}
		if end >= 0 {
			return nil
		}
	}
}

// nextFilled passes over blank lines.
func (r *lineReader) nextFilled() (line, error) {
	for {
		if l, err := r.next(); err != nil || strings.TrimSpace(l.text) != "" {
			return l, err
		}
	}
}

// upload repeats its first error, which bufio would report once and forget.
type upload struct {
	body io.Reader
	err  error
}

var errBrokenOff = errors.New("the upload broke off or stalled")

func (u *upload) Read(p []byte) (n int, err error) {
	if u.err == nil {
		if n, u.err = u.body.Read(p); u.err != nil && !errors.Is(u.err, io.EOF) {
			u.err = errBrokenOff
		}
	}
	return n, u.err
}
