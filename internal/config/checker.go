package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

const maxSecretFile = 64 << 10

// checker keeps the first error, so that settings read as one table.
type checker struct{ err error }

func (c *checker) fail(name, example string, cause error) {
	if c.err == nil {
		flag := strings.ToLower(strings.ReplaceAll(name, "_", "-"))
		c.err = fmt.Errorf("LAPSE_%s (--%s): %w. Example: LAPSE_%s=%s", name, flag, cause, name, example)
	}
}

func value[T any](c *checker, name, text, example string, parse func(string) (T, error)) T {
	parsed, err := parse(strings.TrimSpace(text))
	if err != nil {
		c.fail(name, example, err)
	}
	return parsed
}

// optional is value for a setting that may be left out.
func optional[T any](c *checker, name, text, example string, parse func(string) (T, error)) (parsed T) {
	if text == "" {
		return parsed
	}
	return value(c, name, text, example, parse)
}

// secret is optional for a setting that may come from a file instead. Its parse
// function must not quote the text in an error.
func secret[T any](c *checker, name, text, path, example string, parse func(string) (T, error)) T {
	if path != "" {
		var err error
		if text != "" {
			err = fmt.Errorf("is set together with LAPSE_%s; keep one", name)
		} else {
			text, err = readSecret(path)
		}
		if err != nil {
			c.fail(name+"_FILE", "/run/secrets/"+strings.ToLower(name), err)
		}
	}
	return optional(c, name, text, example, parse)
}

func readSecret(path string) (string, error) {
	content, err := readAtMost(path, maxSecretFile)
	text := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	if err == nil && text == "" {
		err = errors.New("the file is empty")
	}
	return text, err
}

// readAtMost stops a wrong path, such as a device, from being read for ever.
func readAtMost(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(content) > limit {
		return nil, fmt.Errorf("the file is over %d KiB", limit>>10)
	}
	return content, err
}

// listOf makes a parser of items that commas or line breaks separate.
func listOf[T any](parse func(string) (T, error)) func(string) ([]T, error) {
	return func(text string) (items []T, err error) {
		for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' || r == '\r' }) {
			if field = strings.TrimSpace(field); field == "" {
				continue
			}
			item, err := parse(field)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		if len(items) == 0 {
			return nil, errors.New("the list is empty")
		}
		return items, nil
	}
}
