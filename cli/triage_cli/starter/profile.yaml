# docs/profiles.md explains every key. `triage profile check` lists any mistakes.
format: 1
currency: USD

mail:
  addresses: []  # where customers write. Replies come from the first, so none is sent without it

teams:
  support: {description: Everything not assigned elsewhere}
  on_call: {description: Urgent tickets, on_call: true}

signals:
  danger:  # add the words that mean trouble in your business
    description: Someone may be hurt, or their account taken over
    priority: urgent
    words:
      - \b(caught|catching|is on|was on) fire\b|\bsmell\w* (of |like )?(gas|burning|smoke)\b|\bgas leak
      - \belectric(al)? shock|\b(sparks|sparking|exploded|injured|bleeding|ambulance|overdose|suicid\w+)\b
      - \baccount (\w+ ){0,2}(hacked|taken over)\b

fields: {}
rules: []  # with none, a ticket is answered from policies/ or else goes to `support`

