package orderfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	byteOrderMark = "\uFEFF"
	encodingHint  = "name the file's encoding with the option encoding, such as utf-8, gb18030 or windows-1252"
	// lookAhead is how much of a file is looked at to see whether it is UTF-8.
	lookAhead = 256 << 10
)

// charset is what is known of a file's encoding.
type charset struct {
	state charsetState
	// encodingUnsure means that only the ASCII in the current row can be trusted.
	encodingUnsure bool
	// guess is the first text that was read as GB18030 without being asked to.
	guess string
}

type charsetState uint8

const (
	onlyASCII charsetState = iota // so far
	isUTF8
	isConverted // to UTF-8, with U+FFFD for what could not be
	seemsGB18030
	unknownEncoding
)

// decoded reads a file by its byte order mark, or else as named, which may be nil, or else as UTF-8.
func (c *charset) decoded(body io.Reader, named encoding.Encoding) (io.Reader, error) {
	in := bufio.NewReader(body)
	peeked, err := in.Peek(4)
	start := string(peeked)
	switch named = cmp.Or(impliedEncoding(start), named); {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, errBrokenOff
	case start == "PK\x03\x04", start == "\xd0\xcf\x11\xe0", strings.HasPrefix(start, "\x1f\x8b"): // zip, xls, gzip
		return nil, errors.New("this is a workbook or an archive; the command lapse import reads .xlsx without a password, and any other must be saved or unpacked as CSV")
	case start == "\xff\xfe\x00\x00", start == "\x00\x00\xfe\xff":
		return nil, errors.New("this is UTF-32; save it as UTF-8")
	case named == unicode.UTF8, strings.HasPrefix(start, byteOrderMark):
		c.state, named = isUTF8, nil
	case named != nil, strings.Contains(start, "\x00"):
		c.state = isConverted
	}
	return transform.NewReader(in, unicode.BOMOverride(cmp.Or(named, encoding.Nop).NewDecoder())), nil
}

// detect finds the encoding from the first line that is not ASCII, data[:end], and what follows it. It is false if it needs more data.
func (c *charset) detect(data []byte, end int, atEOF bool) bool {
	if c.state != onlyASCII || isASCII(string(data[:end])) {
		return true
	}
	if len(data) >= end+lookAhead {
		data = data[:bytes.LastIndexAny(data[:end+lookAhead], "\r\n")+1] // never half a character
	} else if !atEOF {
		return false
	}
	if c.state = unknownEncoding; utf8.Valid(data) {
		c.state = isUTF8
	} else if readsAsChinese(string(data)) {
		c.state = seemsGB18030
	}
	return true
}

// check notes whether a line can be trusted, and returns it as UTF-8.
func (c *charset) check(line string) string {
	switch {
	case isASCII(line):
	case c.state == isUTF8:
		c.encodingUnsure = c.encodingUnsure || !utf8.ValidString(line)
	case c.state == seemsGB18030:
		c.encodingUnsure = c.encodingUnsure || utf8.ValidString(line) && surelyUTF8.MatchString(line) || loneAccent.MatchString(line)
		line, _ = simplifiedchinese.GB18030.NewDecoder().String(line)
		c.guess = cmp.Or(c.guess, strings.TrimFunc(line, func(r rune) bool { return r < utf8.RuneSelf }))
		fallthrough
	default:
		c.encodingUnsure = c.encodingUnsure || c.state == unknownEncoding || strings.ContainsRune(line, utf8.RuneError)
	}
	return line
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
