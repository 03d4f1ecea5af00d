package checkout

import _ "embed"

// CountdownScript defines the <lapse-countdown> element, which shows a [View] on the shop's page.
//
//go:embed countdown.js
var CountdownScript []byte
