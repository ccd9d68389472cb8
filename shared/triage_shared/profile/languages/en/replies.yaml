# What a reply says where the profile's replies.yaml has none of that name.
greeting: Hello,
closing: Kind regards
phrases:
  # An article's address follows these words.
  read_more: You can read more at
  # This is the whole draft when a step has failed or every draft was rejected.
  failure: Thank you for your message. A colleague is going to look at it.
  # The desk suggests this in place of a promise that no action supports.
  under_review: I've passed your request to a colleague for review.
replies:
  answer:
    - Thanks for getting in touch.
    - answer
    - paragraph
    - If there's anything else you'd like to know, just reply to this email.
  proposal:
    - Thanks for getting in touch.
    - action
  fault_still_open:
    - I'm sorry that this is still going wrong. I've checked again and can see it too, so it isn't fixed yet.
    - It's with the colleagues who can fix it, and we'll write to you once a fix has passed the same check.
  fault_fixed:
    - The fault that you reported has been fixed. We've run the same check again, and it now passes.
    - Thank you for telling us about it, and for your patience.
  holding:
    - Thanks for your message.
    - I've passed it to a colleague who can look into it properly, and you don't need to write again in the meantime.
  urgent:
    - Thank you for telling us about this.
    - I've passed it straight to the colleagues who deal with it.
  missing_evidence:
    - Thanks for getting in touch.
    - "So that we can look into this, could you reply with {{ missing | listed }}?"
  missing_address:
    - Thanks for getting in touch.
    - So that we can look into this, could you reply with the full new address?
  unreadable_attachment:
    - Thanks for your message. Unfortunately we couldn't read the file that came with it.
    - "Could you send it again, or type {{ missing | listed or 'the details' }} in your reply?"
  ambiguous_request:
    - Thanks for your message. I want to be sure that we help with the right thing.
    - Could you tell us a little more about what has happened and what you'd like us to do?
  multiple_requests:
    - Thanks for your message.
    - You've raised more than one thing, so I've asked a colleague to go through each of them.
  conflicting_identifiers:
    - Thanks for your message. It mentions more than one reference, and we don't want to act on the wrong one.
    - Could you confirm which one this is about?
  record_not_found: &unmatched
    - Thanks for your message. We couldn't match the reference that you gave to this email address.
    - Could you check it and send it again?
  wrong_account: *unmatched  # the same words, so that a reply never shows that a record exists
  unverified_sender:
    - Thanks for your message. To keep personal details safe, we need to be sure who we're talking to first.
    - Could you write to us directly from the email address that we have on record?
  out_of_scope:
    - Thanks for your message.
    - This address is for customer support, so we may not be able to take it further.
