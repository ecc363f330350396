"""The `event_arguments` component: which spans fill which roles of an event."""
