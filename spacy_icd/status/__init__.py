"""The `event_status` component: whether an event happened."""
