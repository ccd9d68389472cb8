greeting: "{{ 'Dear ' ~ first_name if first_name else 'Hello' }},"
closing: "Kind regards,\nWrenhaven Lettings"

replies:
  repair:
    - Thanks for letting us know, and I'm sorry about the trouble in flat {{ flat }}.
    - {when: no_service, policy: REP-2}
    - {when: locked_out, policy: LIV-17}
    - {when: not no_service, insert: answer}
    - {when: "not no_service and 'REP-3' in answers", policy: REP-4}
    - paragraph
    - If it gets worse in the meantime, please tell us straight away.
  complaint:
    - I'm sorry that you're having to put up with this, and thank you for telling us.
    - policy: LIV-13
    - answer
    - paragraph
    - If it carries on, a note of the dates and times would help.
  locked_out:
    - I'm sorry that you're stuck outside.
    - policy: LIV-17
    - answer

  # Holding replies. They promise nothing of their own (H31).
  urgent:  # H32
    - Thank you for telling us. What you describe could be dangerous, so please act on this now.
    - paragraph
    - {when: gas, policy: EMG-1}
    - {when: gas, policy: EMG-3}
    - {when: gas, policy: EMG-4}
    - {when: gas, policy: EMG-2}
    - {when: fire, policy: EMG-5}
    - {when: flood, policy: EMG-7}
    - {when: wiring, policy: EMG-8}
    - {when: flood or wiring, policy: EMG-9}
    - {when: door, policy: EMG-10}
    - paragraph
    - policy: EMG-6
    - I've passed your message straight to the colleagues who deal with emergencies.
    - {when: missing, say: "Once you're safe, please reply with {{ missing | listed }}."}
  for_the_manager:
    - Thank you for telling us, and I'm sorry that it has come to this.
    - {when: threatened, policy: LIV-14}
    - {when: no_service, policy: REP-2}
    - {when: damp, policy: REP-10}
    - {when: disputed_deduction, policy: DEP-9}
    - {when: disputed_deduction, policy: DEP-11}
    - I've passed your message to the colleague who looks after your building.
    - {when: missing, say: "Could you also reply with {{ missing | listed }}?"}
  short_notice:
    - Thanks for letting us know.
    - policy: DEP-3
    - policy: DEP-5
    - I've passed your request to the colleague who looks after your building.
  money:
    - Thanks for letting us know.
    - answer
    - I've passed your message to the colleagues who look after rent and payments.
  not_allowed:
    - Thanks for checking with us first.
    - answer
    - I've passed your message to the colleague who looks after your building.
  missing_evidence:
    - Thanks for letting us know.
    - {when: locked_out, policy: LIV-17}
    - "So that we can take this forward, could you reply with {{ missing | listed }}?"
  conflicting_identifiers:
    - Thanks for your message. It gives more than one flat number, and we don't want to go to the wrong door.
    - Could you confirm which is yours?
