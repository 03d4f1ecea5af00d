package order

// Actor is who caused a change.
type Actor struct {
	Kind ActorKind `json:"actor" gorm:"column:actor"`
	Name ActorName `json:"actor_name" gorm:"column:actor_name"`
}

// ActorKind is the part that an actor plays.
type ActorKind string

// ActorName is the name of the key that made a call or of the provider, or empty.
type ActorName string

// Each kind of actor, without a name.
var (
	ByAPI     = Actor{Kind: "api"}
	ByAdmin   = Actor{Kind: "admin"}
	ByBuyer   = Actor{Kind: "buyer"}
	ByChecker = Actor{Kind: "checker"}
	ByImport  = Actor{Kind: "import"}
)

// ByProvider is a payment provider, by its name in the settings.
func ByProvider(provider Provider) Actor { return Actor{Kind: "provider", Name: ActorName(provider)} }

// Named returns an actor of the same kind.
func (a Actor) Named(name ActorName) Actor { return Actor{a.Kind, name} }
