package orderfile

import (
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// splitter splits rows into fields. It hands csv one line at a time, which bounds a row and keeps csv from reading ahead.
type splitter struct {
	separator string
	sqlText   bool
	source    *lineReader // nil to read no further lines
	csv       *csv.Reader
	rest      strings.Reader // of the line that csv is reading
	lines     []string       // of the current row
	size      int
}

func newSplitter(separator rune, format Format) *splitter {
	s := &splitter{separator: string(separator), sqlText: format == SQLText}
	s.csv = csv.NewReader(s)
	s.csv.Comma, s.csv.FieldsPerRecord = separator, -1
	return s
}

// split returns the trimmed fields of the row that starts with this line.
func (s *splitter) split(first string) (fields []string, err error) {
	s.lines, s.size = append(s.lines[:0], first), len(first)
	if s.rest.Reset(first + "\n"); s.sqlText {
		fields = strings.Split(first, s.separator)
	} else if fields, err = s.csv.Read(); errors.Is(err, csv.ErrQuote) || errors.Is(err, csv.ErrBareQuote) {
		fields, err = s.splitLeniently(strings.Join(s.lines, "\n"))
	}
	if len(fields) > maxColumns {
		return nil, errTooWide
	}
	for i, field := range fields {
		if s.sqlText {
			field = sqlEscapes.Replace(field)
		}
		fields[i] = strings.TrimSpace(field)
	}
	return fields, err
}

func (s *splitter) Read(p []byte) (int, error) {
	if s.rest.Len() == 0 {
		line, err := s.nextLine()
		if err != nil {
			return 0, err
		}
		s.rest.Reset(line + "\n")
	}
	return s.rest.Read(p)
}

func (s *splitter) nextLine() (line string, err error) {
	if s.source == nil {
		return "", io.EOF
	}
	if line, err = s.source.next(); err == nil && s.size+len(line) >= MaxRowBytes {
		err = errRowTooLong
	}
	s.lines, s.size = append(s.lines, line), s.size+len(line)+1
	return line, err
}

const sqlTextHint = "if the file is from mysql --batch or COPY, set the option format to sql-text"

var sqlEscapes = strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n", `\r`, "\r", `\0`, "\x00", `\b`, "\b", `\f`, "\f", `\v`, "\v")

// seemsEscaped reports whether a value would make sense as [SQLText] too, but another.
func seemsEscaped(text string) bool {
	plain := sqlEscapes.Replace(text)
	return plain != text && (plain == "\x00" || jsontext.Value(plain).IsValid() || !isNested(text) && !strings.ContainsFunc(plain, unicode.IsControl))
}
