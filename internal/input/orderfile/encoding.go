package orderfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

const (
	byteOrderMark = "\uFEFF"
	encodingHint  = "name the file's encoding with the option encoding, such as utf-8, gb18030 or windows-1252"
)

// charset is what is known of a file's encoding. Without a byte order mark or
// an option, it stays open until the first line that is not ASCII.
type charset struct {
	name    string            // empty while it is open
	decoder *encoding.Decoder // nil if lines arrive as UTF-8
	lossy   bool              // U+FFFD stands for bytes that could not be decoded
	guess   string            // if GB18030 was guessed, the first text read that way
}

const unknownEncoding = "unknown"

// markedEncoding reads a file's first four bytes. It is nil if they show no encoding.
func markedEncoding(start string) (encoding.Encoding, error) {
	zerosAt := func(i, j int) bool { return len(start) == 4 && start[i] == 0 && start[j] == 0 }
	switch {
	case start == "PK\x03\x04", start == "\xd0\xcf\x11\xe0", strings.HasPrefix(start, "\x1f\x8b"): // zip, xls, gzip
		return nil, errors.New("this is a workbook or an archive; save or unpack it as CSV")
	case start == "\xff\xfe\x00\x00", start == "\x00\x00\xfe\xff":
		return nil, errors.New("this is UTF-32; save it as UTF-8")
	case strings.HasPrefix(start, byteOrderMark):
		return unicode.UTF8, nil
	case start == "\x84\x31\x95\x33":
		return simplifiedchinese.GB18030, nil
	case strings.HasPrefix(start, "\xff\xfe"), zerosAt(1, 3):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), nil
	case strings.HasPrefix(start, "\xfe\xff"), zerosAt(0, 2):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), nil
	}
	return nil, nil
}

// decode looks ahead in rest if this line is the one that settles the encoding.
func (c *charset) decode(raw []byte, rest *bufio.Reader) (text string, doubtful bool) {
	if text = string(raw); isASCII(text) {
		return text, false
	}
	if c.name == "" {
		ahead, err := rest.Peek(lookAhead)
		if !errors.Is(err, io.EOF) {
			ahead = ahead[:bytes.LastIndexAny(ahead, "\r\n")+1] // never half a character
		}
		if c.name = guessEncoding(slices.Concat(raw, []byte("\n"), ahead)); c.name == "gb18030" {
			c.decoder, c.lossy = simplifiedchinese.GB18030.NewDecoder(), true
		}
	}
	if c.decoder != nil {
		// A line in another encoding, in a file that was put together from two.
		doubtful = surelyUTF8(raw) || hasLoneAccent(raw)
		text, _ = c.decoder.String(text) // what it cannot decode becomes U+FFFD
		if c.guess == "" {
			c.guess = strings.TrimFunc(text, func(r rune) bool { return r < utf8.RuneSelf })
		}
	}
	damaged := !utf8.ValidString(text) || c.lossy && strings.ContainsRune(text, utf8.RuneError)
	return text, doubtful || damaged || c.name == unknownEncoding
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
