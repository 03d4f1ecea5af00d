package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
)

// read_only is a number on some servers and a word on others. Aurora's replicas set only innodb_read_only.
const mysqlIsReadOnly = "SELECT CONCAT(@@read_only) NOT IN ('0', 'OFF') OR @@innodb_read_only"

func refuseReadOnlyMySQL(ctx context.Context, conn driver.Conn) error {
	rows, err := conn.(driver.QueryerContext).QueryContext(ctx, mysqlIsReadOnly, nil)
	if err != nil {
		return err
	}
	defer rows.Close()
	row := make([]driver.Value, 1)
	if err := rows.Next(row); err != nil {
		return err
	}
	var readOnly sql.NullBool
	if err := readOnly.Scan(row[0]); err != nil || !readOnly.Bool {
		return err
	}
	return errReadOnly
}

// checkMySQL refuses a server on which Lapse would start, and then fail to write.
func checkMySQL(ctx context.Context, pool *sql.DB) error {
	// Unlike SELECT, SHOW passes over a variable that this server does not have.
	rows, err := pool.QueryContext(ctx, "SHOW VARIABLES WHERE Variable_name IN ('version', 'log_bin', 'sql_log_bin', 'binlog_format')")
	if err != nil {
		return err
	}
	defer rows.Close()
	variables := map[string]string{}
	for rows.Next() {
		var name, value string
		if err := rows.Scan(&name, &value); err != nil {
			return err
		}
		variables[name] = value
	}
	switch {
	case rows.Err() != nil:
		return rows.Err()
	case lacksSkipLocked(variables["version"]):
		return fmt.Errorf("its version is %s, which has no SKIP LOCKED; upgrade to MySQL 8.0 or MariaDB 10.6, or later", variables["version"])
	case variables["log_bin"] == "ON" && variables["sql_log_bin"] == "ON" && variables["binlog_format"] == "STATEMENT":
		return errors.New("it has binlog_format=STATEMENT, which forbids writes under READ COMMITTED; set binlog_format to ROW or MIXED on the server")
	}
	return nil
}

// lacksSkipLocked gives a version that it cannot read the benefit of the doubt.
func lacksSkipLocked(version string) bool {
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil {
		return false
	}
	if strings.Contains(version, "MariaDB") {
		return major < 10 || major == 10 && minor < 6
	}
	return major < 8
}
