package store

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"lapse/internal/order"
)

// column is one field of [order.Order], as gorm stores it. Every list of columns comes
// from that struct, so a new field is read, inserted, updated and copied without an edit here.
type column struct {
	name  string
	field []int // its index in the struct
}

// orderColumns is all of them. eventColumns is those that an event copies, and notInEvents names the rest.
var orderColumns, eventColumns, notInEvents = parseColumns()

func parseColumns() (all, copied []column, others []string) {
	table, err := schema.Parse(&order.Order{}, &sync.Map{}, schema.NamingStrategy{})
	if err != nil {
		panic("store: " + err.Error())
	}
	for _, name := range table.DBNames {
		field := table.FieldsByDBName[name]
		c := column{name, field.StructField.Index}
		if all = append(all, c); field.Tag.Get("event") == "-" {
			others = append(others, name)
		} else {
			copied = append(copied, c)
		}
	}
	return all, copied, others
}

// fieldsOf is an order, ready for [column.in].
func fieldsOf(o *order.Order) reflect.Value { return reflect.ValueOf(o).Elem() }

func (c column) in(fields reflect.Value) reflect.Value { return fields.FieldByIndex(c.field) }

// sameIn reports whether two orders agree in all of columns.
func sameIn(columns []column, a, b *order.Order) bool {
	first, second := fieldsOf(a), fieldsOf(b)
	return !slices.ContainsFunc(columns, func(c column) bool { return !c.in(first).Equal(c.in(second)) })
}

func joinNames(prefix string, columns []column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = prefix + c.name
	}
	return strings.Join(names, ", ")
}

// scanOrders is gorm's Find for the orders of a batch. It saves a quarter of the cost of a close,
// because gorm allocates for each value of a named type.
func scanOrders(query *gorm.DB, found func(order.Order)) error {
	rows, err := query.Table("orders").Select(joinNames("", orderColumns)).Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	var o order.Order
	targets := make([]any, len(orderColumns))
	for i, c := range orderColumns {
		targets[i] = scanTarget{c.in(fieldsOf(&o))}
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		found(o)
	}
	return rows.Err()
}

// scanTarget is a field that reads NULL as its zero.
type scanTarget struct{ field reflect.Value }

func (t scanTarget) Scan(value any) error {
	number, isNumber := value.(int64)
	switch {
	case value == nil:
		t.field.SetZero()
	case isNumber && t.field.CanInt():
		t.field.SetInt(number)
	case isNumber && t.field.Kind() == reflect.Bool:
		t.field.SetBool(number != 0)
	case !isNumber && !t.field.CanInt() && reflect.TypeOf(value).ConvertibleTo(t.field.Type()): // text, or a bool
		t.field.Set(reflect.ValueOf(value).Convert(t.field.Type()))
	default:
		return fmt.Errorf("a %T is no %s", value, t.field.Type())
	}
	return nil
}
