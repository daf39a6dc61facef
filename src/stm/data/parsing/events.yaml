# What an event in a log of bed moves means. The codes are HL7 version 2's ADT trigger events.
# Add your own under data.words, as in data.words.admit=[ADM-IP].

admit:
  [a01, a06,  # A06: an outpatient becomes an inpatient
   admit, admitted, admission, adm, in, arrival, arrive, arrived, readmit, readmission]
transfer:
  [a02, a17,  # A17: two patients swap beds
   transfer, transferred, transfer in, trf, xfer, move, moved, bed move, bed change, ward transfer]
discharge:
  [a03, a07,  # A07: an inpatient becomes an outpatient
   discharge, discharged, dis, dc, out, departure, left, death, died, deceased]
cancel_admit: [a11, cancel admit, cancel admission, cancelled admission, admission cancelled]
cancel_transfer: [a12, cancel transfer, cancelled transfer, transfer cancelled]
cancel_discharge: [a13, cancel discharge, cancelled discharge, discharge cancelled]
no_move:
  [a04, a05, a38,  # registration, pre-admission and its cancelling
   a08, a28, a29, a31,  # changes to a patient's details
   a09, a10, a32, a33,  # tracking within a stay, as to radiology
   a14, a15, a16, a25, a26, a27,  # pending moves, and their cancelling
   a20,  # a bed's status
   a21, a22, a52, a53,  # leave of absence, during which the bed is kept
   update, register, registration, pre admit, preadmit, pre admission, leave]
